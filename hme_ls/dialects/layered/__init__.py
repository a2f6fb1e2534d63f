"""The `layered` dialect: facts as sections of one file, procedures as files, state in JSON."""
