- insert:
    - id: hme-ls
      name: dsh-hme-ls
