"""Everything that draws in a notebook. Nothing below this package needs a widget library."""
