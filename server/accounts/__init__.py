"""Users, their tokens and one-time links, and what they may see."""
