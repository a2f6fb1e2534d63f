- id: hme-ls-check
  name: check memory files
  description: Finds secrets, merge conflicts, broken links and overfull files in agent memory.
  entry: hme-ls check
  language: python
  files: (^|/)(\.dsh/hme|memory)/.*\.md$
  require_serial: true
