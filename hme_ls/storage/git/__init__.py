"""The one git reader. The `git` program is never run: a repository's config can make it run others.

`checkout` finds a repository's folders and branch, which every start needs. `repository` reads
commits and their files with dulwich, which is slow to import, so it is not named here.
"""

from hme_ls.storage.git.checkout import Checkout, add_info_lines, exclude_own_files, find_checkout

__all__ = ["Checkout", "add_info_lines", "exclude_own_files", "find_checkout"]
