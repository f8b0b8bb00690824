"""Routine: the entries that an agent logs again and again, of which only the latest matters.

entries   reads a text as a log entry: its template, its moment, and whether it may go at all
headings  which sections are runs of a log, and which hold nothing routine
series    the four ways in which entries repeat each other
finder    picks the texts worth reading, and flags all but the latest of each series
"""
