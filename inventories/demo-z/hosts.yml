---
web:
  hosts:
    z-shop: {lab_image: forky-s390x+accelerators}
    z-api: {lab_image: forky-s390x+mixed}
    z-partner: {lab_image: forky-s390x+ep11}
