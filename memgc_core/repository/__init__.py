"""What the git repository around a store has, and what it once had.

facts     the plain data that the analysis is given
git       runs git so that it only reads
paths     deleted and renamed files and folders
scripts   npm scripts and make targets that were dropped
reading   joins the above
"""
