"""Files to bronze, silver and gold Delta tables. Change expected.json with it."""
from session import ROOT, put, session

TRIPS = """trip_id,station_id,minutes,fare,state,started_at
1,1,12,3.5,done,2026-03-01 08:00:00
2,2,40,9.0,done,2026-03-01 09:30:00
3,1,1,0.0,aborted,2026-03-01 10:00:00
4,1,25,6.0,done,2026-03-02 17:15:00
"""
STATIONS = """{"station_id": 1, "name": "Harbour", "place": {"city": "Oslo", "country": "NO"}}
{"station_id": 2, "name": "Opera", "place": {"city": "Lyon", "country": "FR"}}
"""

with session("bike_medallion") as spark:
    put(spark, ROOT + "/landing/trips/trips.csv", TRIPS)
    put(spark, ROOT + "/landing/stations/stations.json", STATIONS)
    for layer in ("bronze", "silver", "gold"):
        spark.sql(f"CREATE DATABASE IF NOT EXISTS {layer}")

    trips = spark.read.schema("trip_id INT, station_id INT, minutes INT, fare DOUBLE, state STRING, started_at TIMESTAMP")
    trips.csv(ROOT + "/landing/trips", header=True).write.format("delta").saveAsTable("bronze.trips")
    stations = spark.read.schema("station_id INT, name STRING, place STRUCT<city: STRING, country: STRING>")
    stations.json(ROOT + "/landing/stations").write.format("delta").saveAsTable("bronze.stations")

    spark.sql("""
        CREATE TABLE silver.rides USING delta PARTITIONED BY (day) AS
        SELECT t.trip_id, t.minutes, t.fare AS fare_eur, upper(s.name) AS station, s.place.city AS city,
               CAST(t.started_at AS DATE) AS day
        FROM bronze.trips t JOIN bronze.stations s ON t.station_id = s.station_id
        WHERE t.state = 'done'""")
    spark.sql("""
        CREATE TABLE gold.daily_revenue USING delta AS
        SELECT city, day, sum(fare_eur) AS revenue, max(minutes) AS longest_ride
        FROM silver.rides GROUP BY city, day""")
