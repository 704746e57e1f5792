"""Logic that is the same in every front end. Each supplies the facts about its language."""
