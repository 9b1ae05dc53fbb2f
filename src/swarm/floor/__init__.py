"""A simulated floor for real robots: their bases, their radio, and what can go wrong."""
