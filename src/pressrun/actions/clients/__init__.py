"""Client links: making them, and the little that each kind lets a client with no account do."""
