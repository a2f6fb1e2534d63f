"""What a model sees: the contract, the skill, the tools and their replies.

Every decision and every word is made here, so that a host's plugin only forwards. Text leaves
through `replies.for_model`, which masks credentials and keeps to a budget.
"""

from hme_ls.harness import calls, reminding, report

GROUPS = (calls, reminding, report)
"""The modules that add methods, in the order in which protocol.md presents them."""
