"""What every part needs to work beside other processes: errors, locks, wake-ups, SQL and progress."""
