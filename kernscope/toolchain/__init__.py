"""Find and run LLVM's programs. Only compiling and disassembly need them."""
