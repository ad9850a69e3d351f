"""What the native side defines and looks up: C and C++ sources, and built libraries."""
