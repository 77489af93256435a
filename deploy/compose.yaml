# Put DOMAIN and EMAIL in a file named .env beside this one, then: docker compose up -d
name: hereabouts

services:
  hereabouts:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    env_file: .env # any HEREABOUTS_* setting can go there too
    environment:
      HEREABOUTS_URL: https://${DOMAIN:?Set DOMAIN in deploy/.env}
      HEREABOUTS_PUSH_CONTACT: ${EMAIL:?Set EMAIL in deploy/.env}
      # No port is published, so every request comes from Caddy, which replaces what a client claims as its address.
      FORWARDED_ALLOW_IPS: "*"
    volumes:
      - data:/data

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
      UPSTREAM: hereabouts:8000
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  data:
  certificates:
