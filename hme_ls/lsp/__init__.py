"""What an editor sees. Importing a module here loads pygls, so only editors' connections do."""
