"""What a model sees: the contract, the skill and the tools."""
