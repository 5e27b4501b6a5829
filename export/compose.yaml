# The service with a broker of its own. docs/serve.md says how to start it.
name: geovis

services:
  geovis:
    build:
      context: ..
      dockerfile: export/Dockerfile
    restart: unless-stopped
    stop_grace_period: 20s
    depends_on: [mosquitto]
    environment:
      GEOVIS_TOKEN: ${GEOVIS_TOKEN:?set a token of 16 or more characters}
      GEOVIS_MQTT_PASSWORD: ${GEOVIS_MQTT_PASSWORD:?set a password for the broker}
    ports: ["127.0.0.1:8970:8970"]
    volumes:
      - ./site.toml:/config/site.toml:ro
      - geovis:/data
    logging: {driver: local}

  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    environment:
      GEOVIS_MQTT_PASSWORD: ${GEOVIS_MQTT_PASSWORD:?set a password for the broker}
    command:
      - sh
      - -ec
      - |
        cd /mosquitto/data
        rm -f passwords
        mosquitto_passwd -c -b passwords geovis "$$GEOVIS_MQTT_PASSWORD"
        chown mosquitto:mosquitto passwords
        exec mosquitto -c /mosquitto/config/mosquitto.conf
    ports: ["127.0.0.1:1883:1883"]
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - mosquitto:/mosquitto/data
    logging: {driver: local}

volumes:
  geovis:
  mosquitto:
