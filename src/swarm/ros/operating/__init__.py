"""What an operator runs beside the robots: sending landmarks, and watching the fleet."""
