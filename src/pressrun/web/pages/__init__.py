"""One module for each part of the dashboard. A handler reads the request, calls an action and shows it."""

from pressrun.web.pages import (
    accounts,
    activity,
    alerts,
    autopilot,
    calendar,
    channels,
    composer,
    connecting,
    feeds,
    home,
    people,
    settings,
    slots,
    spreadsheets,
    targets,
    uploads,
)

ROUTES = [
    *accounts.routes,
    *home.routes,
    *calendar.routes,
    *composer.routes,
    *uploads.routes,
    *slots.routes,
    *targets.routes,
    *channels.routes,
    *connecting.routes,
    *activity.routes,
    *settings.routes,
    *people.routes,
    *alerts.routes,
    *feeds.routes,
    *spreadsheets.routes,
    *autopilot.routes,
]
