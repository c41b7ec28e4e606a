"""Round robins, their files, and the journal that resumes them."""
