name: demo-script
description: Reads the council's calendar file with a script.
params:
  site: http://demo.trawl.internal
start:
  - "%(site)s/council/calendar.ics"
pages:
  - {name: calendar, parse: upcoming}
script: |
  def upcoming(page):
      for event in ical(page.text):
          if event.status != "CANCELLED" and time.parse_time(event.start) > time.now():
              emit({"title": event.summary, "start": event.start, "room": event.location}, type="meeting")
