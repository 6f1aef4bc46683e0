"""What one stage saves and another loads is the same value, whatever lies between them."""

import pytest

import leakcheck

IMPORTS = "import argparse, base64, glob, io, os, pickle, sys\nfrom pathlib import Path\nimport pandas as pd\n"
IMPORTS += "from sklearn.linear_model import Ridge\nfrom sklearn.model_selection import train_test_split\n"
PREPARE = 'df = pd.read_csv("raw.csv")\ndf = df.fillna(FILL)\n'
SPLIT = 'Xa, Xb, ya, yb = train_test_split(df.drop(columns="y"), df["y"])\n'
SCORE = SPLIT + "print(Ridge().fit(Xa, ya).score(Xb, yb))\n"
S3 = 'import boto3\ns3 = boto3.client("s3")\n'
MINIO = 'from minio import Minio\nstore = Minio("host")\n'
BLOB = 'from google.cloud import storage\nblob = storage.Client().bucket("b").blob("p/tidy.csv")\n'
DATED = 'import datetime\ndf.to_csv(f"data/tidy_{datetime.date.today()}.csv")'
TO_SQL = 'df.to_sql("tidy", engine)'
WAYS = {
    "buffer to S3": (
        S3 + 'out = io.BytesIO()\ndf.to_parquet(out)\ns3.put_object(Bucket="b", Key="a.parquet", Body=out.getvalue())',
        S3 + 'df = pd.read_parquet(io.BytesIO(s3.get_object(Bucket="b", Key="a.parquet")["Body"].read()))',
    ),
    "file to S3": (
        S3 + 'df.to_csv("/tmp/a.csv")\ns3.upload_file("/tmp/a.csv", "b", "p/tidy.csv")',
        S3 + 's3.download_file("b", "p/tidy.csv", "local.csv")\ndf = pd.read_csv("local.csv")',
    ),
    "S3 to buffer": (
        'df.to_csv("s3://b/tidy.csv")',
        S3 + 'into = io.BytesIO()\ns3.download_fileobj("b", "tidy.csv", into)\ndf = pd.read_csv(into)',
    ),
    "MinIO": (
        MINIO + 'text = df.to_csv().encode()\nstore.put_object("b", "tidy.csv", io.BytesIO(text), len(text))',
        MINIO + 'df = pd.read_csv(io.StringIO(store.get_object("b", "tidy.csv").read().decode()))',
    ),
    "GCS": (BLOB + "blob.upload_from_string(df.to_csv())", 'df = pd.read_csv("gs://b/p/tidy.csv")'),
    "Hugging Face": (
        'from huggingface_hub import HfApi\ndf.to_csv("a.csv")\n'
        'HfApi().upload_file(path_or_fileobj="a.csv", path_in_repo="a.csv", repo_id="me/rows")',
        'df = pd.read_csv("hf://datasets/me/rows/a.csv")',
    ),
    "AWS SDK": (
        'import awswrangler\nawswrangler.s3.to_csv(df, "s3://b/a.csv")',
        'import fsspec\ndf = pd.read_csv(fsspec.open("s3://b/a.csv"))',
    ),
    "hook": (
        TO_SQL,
        "from airflow.providers.postgres.hooks.postgres import PostgresHook\n"
        'df = PostgresHook().get_pandas_df("select * from tidy")',
    ),
    "latest file": (DATED, 'df = pd.read_csv(max(Path("data").glob("tidy_*.csv"), key=os.path.getmtime))'),
    "same form of name": (DATED, 'df = pd.read_csv(f"data/tidy_{sys.argv[1]}.csv")'),
    "same variable": ('df.to_csv(os.environ["TIDY"])', 'df = pd.read_csv(os.getenv("TIDY"))'),
    "query": (TO_SQL, 'df = pd.read_sql("SELECT a, y FROM tidy WHERE a > 0", engine)'),
    "chunks": ('df.to_csv("a.csv")', 'df = pd.concat([each for each in pd.read_csv("a.csv", chunksize=9)])'),
    "DVC": ('df.to_csv("a.csv")', 'import dvc.api\ndf = pd.read_csv(dvc.api.get_url("a.csv"))'),
    "MLTable": (
        'df.to_parquet("a.parquet")',
        'import mltable\ndf = mltable.from_parquet_files([{"file": "a.parquet"}]).to_pandas_dataframe()',
    ),
    "edited name": (
        'df.to_csv("a_tidy.csv")',
        'df = pd.read_csv(os.path.splitext("x/a.csv".rsplit("/", 1)[1])[0] + "_tidy.csv.gz"[:-3])',
    ),
}


def codes(user_project, files, fill="df.mean()"):
    user_project.write({name: IMPORTS * name.endswith(".py") + files[name].replace("FILL", fill) for name in files})
    (user_project.root / ".git").mkdir(exist_ok=True)
    options = leakcheck.Options(extend_select=("LC003",), jobs=0, cache=False)
    return [finding.code for finding in leakcheck.check_paths(["."], options).findings]


def assert_followed(user_project, files):
    assert codes(user_project, files) == ["LC104"]
    assert codes(user_project, files, "0") == []


def indented(code):
    return "".join(f"    {line}\n" for line in code.splitlines())


@pytest.mark.parametrize("way", WAYS)
def test_a_table_is_handed_over(user_project, way):
    save, load = WAYS[way]
    assert_followed(user_project, {"tidy.py": PREPARE + save, "learn.py": f"{load}\n{SCORE}"})


def test_another_bucket_holds_other_data(user_project):
    load = S3 + 'df = pd.read_csv(s3.get_object(Bucket="raw", Key="a.csv")["Body"])\n'
    assert codes(user_project, {"tidy.py": PREPARE + 'df.to_csv("s3://tidy/a.csv")', "learn.py": load + SCORE}) == []


@pytest.mark.parametrize(
    ("save", "first", "second"),
    [
        (DATED, *(f'pd.read_csv(f"data/tidy_{{sys.argv[{month}]}}.csv")' for month in (1, 2))),
        (TO_SQL, *(f'pd.read_sql("SELECT * FROM tidy WHERE year = {year}", engine)' for year in (1, 2))),
    ],
)
def test_two_reads_of_one_form_are_not_the_same_rows(user_project, save, first, second):
    learn = f'a = {first}\nb = {second}\nprint(Ridge().fit(a[["x"]], a["y"]).score(b[["x"]], b["y"]))'
    assert set(codes(user_project, {"tidy.py": PREPARE + save, "learn.py": learn}, "0")) == {"LC003"}


def test_a_model_at_an_unknown_address_is_the_only_one_logged(user_project):
    learn = 'Xb.assign(y=yb).to_csv("data/held.csv")\nimport mlflow\nmlflow.sklearn.log_model(Ridge().fit(Xa, ya), "m")'
    judge = 'import mlflow\nheld = pd.read_csv("data/held.csv")\nmodel = mlflow.sklearn.load_model(sys.argv[1])\n'
    judge += 'print(model.score(held.drop(columns="y"), held["y"]))'
    assert_followed(user_project, {"learn.py": PREPARE + SPLIT + learn, "apart/judge.py": judge})


@pytest.mark.parametrize(
    ("make", "load"),
    [
        ("import xgboost\nmodel = xgboost.XGBRegressor()", 'model.load_model("m.json")'),
        ("import lightgbm\nmodel = lightgbm.LGBMRegressor()", 'model = lightgbm.Booster(model_file="m.json")'),
    ],
)
def test_a_booster_is_read_from_its_own_format(user_project, make, load):
    learn = f'Xb.assign(y=yb).to_csv("held.csv")\n{make}\nmodel.fit(Xa, ya).save_model("m.json")'
    judge = f'from sklearn.metrics import r2_score\nheld = pd.read_csv("held.csv")\n{make}\n{load}\n'
    judge += 'print(r2_score(held["y"], model.predict(held.drop(columns="y"))))'
    assert_followed(user_project, {"learn.py": PREPARE + SPLIT + learn, "judge.py": judge})


def test_mlflow_scores_a_logged_model(user_project):
    learn = 'import mlflow\nlogged = mlflow.sklearn.log_model(Ridge().fit(Xa, ya), "m")\n'
    learn += 'mlflow.evaluate(logged.model_uri, Xb.assign(y=yb), targets="y")'
    assert_followed(user_project, {"learn.py": PREPARE + SPLIT + learn})


def test_two_chunks_are_not_the_same_rows(user_project):
    learn = 'chunks = pd.read_csv("a.csv", chunksize=9)\na, b = next(chunks), next(chunks)\n'
    assert codes(user_project, {"learn.py": learn + 'print(Ridge().fit(a[["x"]], a.y).score(b[["x"]], b.y))'}) == [
        "LC003"
    ]


def test_a_name_that_another_script_may_build_is_a_loss(user_project):
    files = {"tidy.py": PREPARE + 'out = f"rows_{sys.argv[1]}.csv"\ndf.to_csv(out)', "sites.yaml": "site: north"}
    user_project.write({"learn.py": IMPORTS + 'df = pd.read_csv("rows_north.csv")\n' + SCORE})
    assert codes(user_project, files) == ["LC003", "LC003"]


def test_out_of_fold_predictions_are_known_by_the_form_of_their_name(user_project):
    learn = "import numpy as np\nfrom sklearn.model_selection import KFold\n"
    learn += 'X, y, p = df[["x"]].values, df["y"].values, np.zeros(len(df))\n'
    learn += "for a, b in KFold().split(X):\n    p[b] = Ridge().fit(X[a], y[a]).predict(X[b])\n"
    learn += 'out = f"oof_{sys.argv[1]}.csv"\npd.DataFrame({"y": y, "p": p}).to_csv(out)'
    judge = 'df = pd.read_csv("oof_ridge.csv")\n' + SCORE
    files = {"learn.py": PREPARE + learn, "judge.py": judge, "models.yaml": "name: ridge"}
    assert codes(user_project, files, "0") == []
    assert codes(user_project, files) == ["LC104"]
    assert [each.code for each in leakcheck.check_paths(["judge.py"]).findings] == ["LC104"]


def test_a_task_pulls_through_a_template_or_the_current_context(user_project):
    dag = "from airflow.operators.python import PythonOperator, get_current_context\n"
    dag += "def tidy():\n" + indented(
        PREPARE + 'df.to_csv("a.csv")\nget_current_context()["ti"].xcom_push("k", "a.csv")'
    )
    dag += "def learn(path):\n" + indented("df = pd.read_csv(path)\n" + SCORE)
    dag += """pull = "{{ ti.xcom_pull(task_ids='a', key='k') }}"\n"""
    dag += 'second = PythonOperator(task_id="b", python_callable=learn, op_args=[pull])\n'
    assert_followed(user_project, {"dag.py": dag + 'PythonOperator(task_id="a", python_callable=tidy) >> second'})


def test_dagster_fills_resources_and_settings(user_project):
    assets = "from dagster import Config, ConfigurableResource, asset\n"
    assets += "class Source(ConfigurableResource):\n" + indented("def read(self):\n" + indented(PREPARE + "return df"))
    assets += 'class Paths(Config):\n    out: str = "a.csv"\n'
    assets += "@asset\ndef rows(source: Source, config: Paths):\n    source.read().to_csv(config.out)\n"
    assets += "@asset(deps=[rows])\ndef model():\n" + indented('df = pd.read_csv("a.csv")\n' + SCORE)
    assert_followed(user_project, {"assets.py": assets})


def test_an_operator_is_given_the_output_of_another(user_project):
    dag = "from airflow.operators.python import PythonOperator\n"
    dag += "def tidy():\n" + indented(PREPARE + "return base64.b64encode(pickle.dumps(df)).decode()")
    dag += "def learn(text):\n" + indented("df = pickle.loads(base64.b64decode(text))\n" + SCORE)
    dag += 'first = PythonOperator(task_id="a", python_callable=tidy)\n'
    dag += 'PythonOperator(task_id="b", python_callable=learn, op_args=[first.output]).set_upstream(first)'
    assert_followed(user_project, {"dag.py": dag})


@pytest.mark.parametrize(
    "launcher",
    [
        {
            "dags/dag.py": "from airflow.operators.bash import BashOperator\n"
            'BashOperator(bash_command="python /opt/airflow/tidy.py /data/{{ ds }}/a.csv")\n'
            'BashOperator(bash_command="cd /opt/airflow && python learn.py /data/{{ ds }}/a.csv")'
        },
        {
            "pipeline.py": "from kfp import dsl\n@dsl.container_component\ndef tidy(out):\n"
            '    return dsl.ContainerSpec("image", ["python", "/app/tidy.py"], [out.path])\n'
            "@dsl.container_component\ndef learn(rows):\n"
            '    return dsl.ContainerSpec("image", ["python", "learn.py"], [rows.path])\n'
            'learn(rows=tidy().outputs["out"])'
        },
        {
            "pipeline.py": "from kfp.components import load_component_from_file as load\n"
            'load("steps/learn.yaml")(load("steps/tidy.yaml")().outputs["Tidy rows"])',
            "steps/tidy.yaml": "outputs: [{name: Tidy rows}]\n"
            "implementation: {container: {command: [python, tidy.py], args: [{outputPath: Tidy rows}]}}",
            "steps/learn.yaml": "inputs: [{name: Rows}]\n"
            "implementation: {container: {command: [python, learn.py, {inputPath: Rows}]}}",
        },
        {
            "job.yml": "jobs:\n  a: {component: 'azureml:tidy@latest', outputs: {rows: }}\n"
            "  b: {code: steps, command: 'python learn.py ${{inputs.rows}}', "
            "inputs: {rows: '${{parent.jobs.a.outputs.rows}}'}}",
            "steps/tidy.yml": "name: tidy\ntype: command\ncommand: python tidy.py ${{outputs.rows}}",
        },
        {
            "dvc.yaml": "stages:\n  a:\n    matrix: {site: [north]}\n    cmd: python tidy.py data/${item.site}.csv\n"
            "  b:\n    foreach: ${sites}\n    do:\n      cmd: python learn.py data/${item}.csv",
            "params.yaml": "sites: [north]",
        },
    ],
)
def test_a_launcher_names_the_file(user_project, launcher):
    folder = "" if "dvc.yaml" in launcher else "steps/"  # An image has the scripts elsewhere.
    stages = {f"{folder}tidy.py": PREPARE + "df.to_csv(sys.argv[1])"}
    stages[f"{folder}learn.py"] = "df = pd.read_csv(sys.argv[1])\n" + SCORE
    assert_followed(user_project, stages | launcher)


def test_sagemaker_trains_its_own_algorithm(user_project):
    run = """
from sagemaker.estimator import Estimator
from sagemaker.processing import ProcessingInput, ProcessingOutput
from sagemaker.workflow.steps import ProcessingStep, TrainingStep
parts = [ProcessingOutput(output_name=name, source=f"/opt/ml/{name}") for name in ("first", "second")]
made = ProcessingStep(code="tidy.py", outputs=parts).properties.ProcessingOutputConfig.Outputs
job = TrainingStep(estimator=Estimator(image_uri="xgboost"), inputs={"train": made["first"].S3Output.S3Uri})
model = ProcessingInput(job.properties.ModelArtifacts.S3ModelArtifacts, "/opt/ml/trained")
ProcessingStep(code="judge.py", inputs=[model, ProcessingInput(made["second"].S3Output.S3Uri, "/opt/ml/rows")])
"""
    tidy = 'a, b = train_test_split(df)\na.to_csv("/opt/ml/first/a.csv")\nb.to_csv("/opt/ml/second/b.csv")'
    judge = 'import tarfile\ntarfile.open("/opt/ml/trained/model.tar.gz").extractall()\n'
    judge += 'b = pd.read_csv("/opt/ml/rows/b.csv")\nmodel = pickle.load(open("xgboost-model", "rb"))\n'
    judge += "print(model.score(b.iloc[:, 1:], b.iloc[:, 0]))"
    assert_followed(user_project, {"run.py": run, "tidy.py": PREPARE + tidy, "judge.py": judge})


def writers(count):
    others = {f"other{n}.py": f'pd.read_csv("r.csv").to_csv("out{n}/a.csv")' for n in range(count - 1)}
    return others | {
        "tidy.py": PREPARE + 'df.to_csv("data/a.csv")',
        "learn.py": 'df = pd.read_csv("data/a.csv")\n' + SCORE,
    }


def test_six_writers_of_one_name_are_tried(user_project):
    assert_followed(user_project, writers(6))


@pytest.mark.parametrize("count", [7, 20])
def test_more_writers_are_a_loss(user_project, count):
    assert codes(user_project, writers(count)) == ["LC003"]


def test_writers_that_disagree_are_a_loss(user_project):
    assert codes(user_project, writers(1) | {"old.py": 'pd.read_csv("r.csv").to_csv("data/a.csv")'}) == ["LC003"]


@pytest.mark.parametrize("name", ["draft.ipynb", "../far/tidy.py"])
def test_a_script_counts_before_a_notebook_or_a_farther_script(user_project, name):
    old = 'import pandas as pd\npd.read_csv("r.csv").to_csv("data/a.csv")'
    user_project.write({f"near/{name}": user_project.notebook(old) if name.endswith("ipynb") else old})
    assert_followed(user_project, {f"near/{name}": text for name, text in writers(1).items()})


def test_a_script_that_edits_a_file_runs_after_its_writer(user_project):
    files = writers(1) | {"first.py": 'pd.read_csv("r.csv").to_csv("data/a.csv")'}
    assert_followed(user_project, files | {"tidy.py": files["tidy.py"].replace("raw.csv", "data/a.csv")})


def test_the_parts_of_an_old_and_a_new_split_are_never_mixed(user_project):
    split = "a, b = train_test_split(df)\na.to_csv(FIRST)\nb.to_csv(SECOND)"
    files = {
        "params.yaml": "first: data/a.csv\nsecond: data/b.csv",
        "paths.py": 'import yaml\nFIRST, SECOND = yaml.safe_load(open("params.yaml")).values()',
        "new.py": f"from paths import *\n{PREPARE}{split.replace('FIRST', repr('data/a.csv'))}",
        "old.py": f"from paths import *\n{PREPARE}{split.replace('SECOND', repr('data/b.csv'))}",
        "learn.py": 'a = pd.read_csv("data/a.csv")\npickle.dump(Ridge().fit(a[["x"]], a["y"]), open("m.pkl", "wb"))',
        "judge.py": 'b = pd.read_csv("data/b.csv")\nprint(pickle.load(open("m.pkl", "rb")).score(b[["x"]], b["y"]))',
    }
    assert "LC202" not in codes(user_project, files, "0")
