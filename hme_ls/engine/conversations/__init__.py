"""What is learned from an agent's conversations: turns, retries and candidates."""
