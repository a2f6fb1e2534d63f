- id: hme-ls-check
  name: check memory files
  description: Finds secrets, merge conflicts, broken links and overfull files in agent memory.
  entry: hme-ls check
  language: python
  files: (^|/)(\.dsh/hme|memory|agent-memory|\.serena/memories|memory-bank)/.*\.md$
  require_serial: true
