"""Everything that memgc knows about language. Each layer uses only those above it.

languages/   every word, as data: one folder for each language
memo         a cache for work on words
lexicon      the tokeniser, and word classes and patterns by name
time         dates, clock times and relative times
phrases      tokens that act as one: a date, a quantity, a name, "no longer"
claims       clauses: subject, verb, value, tense, mood and negation; `verbs` finds the verb
same         the closed list of spellings that a script may treat as equal
compare/     whether two claims clash or say the same
topics       which sentences are about the same thing
corpus       many texts as arrays; `prefilter` and `candidates` narrow them
judge        the answers for a whole corpus
"""
