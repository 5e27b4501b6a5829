from hypothesis import strategies as st

# All that UTF-8 can hold. Hypothesis finds the same set by encoding each letter, in seconds.
ANY_LETTER = st.characters(exclude_categories=["Cs"])
