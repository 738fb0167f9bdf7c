"""Import a day's tasks, then list whom to ask. Replace the print with your own way of sending a prompt.

python examples/daily_questions.py PROJECT_ID TASKS_FILE
"""

import sys

import graphcue

client, project = graphcue.Client(), int(sys.argv[1])
counts = client.import_tasks(project, sys.argv[2])
print(f"{counts['imported']} new tasks.")

studio = client.status(project)["studio_url"]
for question in client.ask(project):
    print(f"Ask {question['subject']}: {studio}/projects/{project}/data?task={question['task_id']}")
