"""Where memories live. Each store reads into records, and writes through one transaction."""
