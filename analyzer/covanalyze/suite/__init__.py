"""From goals to the fewest, simplest rows."""
