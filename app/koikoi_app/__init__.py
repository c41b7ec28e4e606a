"""The `koikoi` command and the browser table. No game logic lives here."""
