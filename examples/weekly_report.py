"""Print how a project is doing and which labels deserve a second look.

python examples/weekly_report.py PROJECT_ID
"""

import sys

import graphcue

client, project = graphcue.Client(), int(sys.argv[1])
status = client.status(project)
print(f"{status['title']}: {status['labels']} labels. {status['message']}")
if (quality := status["quality"])["audits"]:
    print(f"Accuracy is between {quality['low']:.0%} and {quality['high']:.0%}.")

labels = client.dataframe(project, model_labels=True)
print(labels.groupby(["label", "source"]).size().unstack(fill_value=0))
for suspect in client.suspects(project)[:5]:
    print(f"Check task {suspect['task_id']}: labeled {suspect['label']}, but it looks like {suspect['suggested']}.")
