name: demo-api
description: Pages through a JSON API by its cursor.
params:
  site: http://demo.trawl.internal
start:
  - "%(site)s/api/products"
pages:
  - name: answer
    follow:
      # The last answer has no cursor, so nothing is followed.
      - {json: next_cursor, expr: '"?" + url.urlencode({"cursor": value}) if value else None'}
    items:
      - type: product
        each: {json: products}      # no fields: each row is the item
feeds:
  - {name: products, format: xlsx}
