"""Works out what a source left unsaid."""
