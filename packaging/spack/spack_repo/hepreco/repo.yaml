repo:
  namespace: hepreco
  api: v2.0
