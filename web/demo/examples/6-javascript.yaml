name: demo-javascript
description: Reads a page that is empty until its JavaScript has run. Needs Chromium or Chrome.
params:
  site: http://demo.trawl.internal
start:
  - "%(site)s/shop/deals"
pages:
  - name: deals
    render: {wait_for: article.deal}   # load it in a headless browser
    items:
      - type: deal
        each: {css: "#deals article.deal"}
        fields:
          - {name: title, css: .title}
          - {name: price, css: .price, type: number}
