"""Compare two texts: align their claims, apply the shared guards, then ask a table of rules.

gist       what of a claim is compared, and the alignment of two
guards     why two claims are not about the same thing
slots      frames that take one value, such as "X's Y is"
rules/     each way in which two claims clash
clashes    the contradiction between two sentences, if any
likeness   whether two texts say the same, or are different facts
passage    a text as terms
entailment whether one claim can stand for another
coverage   whether a fuller text contains another, or rewords it
"""
