from native import entry_at

SLOT_OPT = 23
set_level = entry_at(SLOT_OPT)
