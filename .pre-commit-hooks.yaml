# A pin can depend on other files, so both hooks check the whole project, as its config states it.
# They always run, since pre-commit would skip a commit that only deletes files.
- id: ortgate
  name: ortgate verify
  description: Check ONNX Runtime slots, enums, structs and signatures.
  entry: ortgate verify
  language: python
  pass_filenames: false
  always_run: true
- id: ortgate-fix
  name: ortgate verify --fix
  description: Check ONNX Runtime pins, and rewrite wrong numbers in place.
  entry: ortgate verify --fix
  language: python
  pass_filenames: false
  always_run: true
