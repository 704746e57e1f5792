"""Operations on lists, maps and sets that both languages share."""
