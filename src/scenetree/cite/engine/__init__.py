"""The graphs of an interpretation, and the operators that build and revise them."""
