name: demo-login
description: Signs in to the demo shop and reads the account's orders.
params:
  site: http://demo.trawl.internal
start:
  - "%(site)s/orders"
pipeline:
  startup:
    - use: login
      url: "%(site)s/login"
      form: "form#login"            # its hidden CSRF token is sent too
      # For a real site, store the password as a secret and name that here.
      values: {username: demo, password: fernhill}
      expect: table.orders          # proof that it worked
pages:
  - name: orders
    items:
      - type: order
        each: {css: tr.order}
        fields:
          - {name: number, css: .number}
          - {name: title, css: .title}
          - {name: total, css: .total, type: number}
