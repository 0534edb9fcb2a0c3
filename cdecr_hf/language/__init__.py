"""All that is particular to English: word lists, the stemmer, the calendar and sentence rules."""
