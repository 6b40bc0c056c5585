---
# Copy this folder, put your hosts here, and follow README.md in it.
web:
  children:
    token_web:
      hosts:
        shop1.example.com:
        shop2.example.com:
    ibmca_web:
      hosts:
        static1.example.com:
