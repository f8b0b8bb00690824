"""Dead references: paths, links and scripts that lead nowhere.

resolving   which deleted path or script a reference means, and its new spelling
mending     what approving does to a line
finder      the flags
"""
