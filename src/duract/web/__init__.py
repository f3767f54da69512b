"""The page that `duract ui` serves."""
