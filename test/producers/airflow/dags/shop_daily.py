"""Six tasks that move no data, but declare what they would read and write."""
from datetime import datetime, timedelta

from airflow.sdk import DAG, task
from airflow.sdk.exceptions import AirflowSkipException
from openlineage.client.event_v2 import Dataset

LANDING = Dataset("s3://lake", "landing/shop_orders")
BRONZE = Dataset("hive://metastore:9083", "bronze.shop_orders")
SILVER = Dataset("hive://metastore:9083", "silver.shop_orders")
GOLD = Dataset("hive://metastore:9083", "gold.shop_revenue")


@task(inlets=[LANDING], outlets=[BRONZE], doc_md="Loads the day's files.")
def ingest():
    pass


@task(retries=1, retry_delay=timedelta(seconds=1))
def fetch_rates(ti=None):
    if ti.try_number == 1:
        raise ConnectionError("the rates service is busy")


@task(inlets=[BRONZE], outlets=[SILVER])
def clean(dag_run=None):
    if dag_run.conf.get("corrupt"):
        raise ValueError("order 42 has no amount")


@task(inlets=[SILVER], outlets=[GOLD])
def aggregate():
    pass


@task
def audit():
    raise AirflowSkipException("audits run at the end of the month")


@task
def send_audit():
    pass


with DAG(
    "shop_daily",
    description="Orders from files to revenue",
    schedule="@daily",
    start_date=datetime(2026, 1, 1),
    tags=["shop"],
    default_args={"owner": "data-team"},
):
    ingested = ingest()
    [ingested >> clean(), fetch_rates()] >> aggregate()
    ingested >> audit() >> send_audit()
