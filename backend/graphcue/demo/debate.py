"""A generated debate about closing a town centre to cars: messages, and the accounts that shared them."""

import numpy as np
import pandas as pd

OPENINGS = ["", "Honestly, ", "After last night's meeting: ", "Say it again: ", "For the record, ", "I live here, and "]
CLAIMS = {
    "for": [
        "children could finally cycle to school safely on {street}",
        "the air on {street} is so much cleaner on car-free Sundays",
        "cafés on {street} would gain terraces and customers",
        "buses would run on time without the jams on {street}",
        "trees and benches beat parking spaces on {street}",
        "other towns closed their centres to cars and nobody wants them back",
        "we could sleep at night without the traffic noise on {street}",
    ],
    "against": [
        "shops on {street} will close if customers cannot park",
        "the ban just pushes the jams from {street} onto our doorstep",
        "disabled and elderly people need to drive to {street}",
        "tradespeople cannot carry their tools down {street} on a bicycle",
        "the council never asked the residents of {street}",
        "the buses are too rare and too dear to replace a car",
        "deliveries to {street} will be a nightmare",
    ],
    "neutral": [
        "the council votes on the plan for {street} next month",
        "a survey about traffic on {street} is open until Friday",
        "there is a public meeting about {street} at the library",
        "the map of the proposed zone around {street} is now online",
    ],
}
ENDINGS = {
    "for": ["", "Bring it on.", "About time.", "Vote yes.", "#CarFreeCentre"],
    "against": ["", "Think again.", "Stop this plan.", "Vote no.", "#KeepUsMoving"],
    "neutral": ["", "Details on the council's page.", "Have your say.", "#TownCentre"],
}
STREETS = ["High Street", "Mill Lane", "Market Square", "Station Road", "Bridge Street", "Church Row", "the quay"]
SHARES = [0.45, 0.4, 0.15]
LOYALTY = 0.85  # how often a message is shared by an account of its own camp


def debate(messages: int = 600, seed: int = 0) -> pd.DataFrame:
    """Columns: id, text, shared_by, and label, the stance that each message was generated from."""
    rng, stances = np.random.default_rng(seed), list(CLAIMS)
    camps = rng.choice(3, max(messages // 4, 9), p=SHARES)
    camps[:3] = range(3)
    reach = rng.pareto(2, len(camps)) + 1
    rows = []
    for number in range(messages):
        camp = rng.choice(3, p=SHARES)
        claim = rng.choice(CLAIMS[stances[camp]]).format(street=rng.choice(STREETS))
        text = f"{rng.choice(OPENINGS)}{claim}. {rng.choice(ENDINGS[stances[camp]])}".strip()
        odds = reach * np.where(camps == camp, LOYALTY / SHARES[camp], (1 - LOYALTY) / (1 - SHARES[camp]))
        accounts = rng.choice(len(camps), min(rng.geometric(0.3), 8), replace=False, p=odds / odds.sum())
        shared_by = [f"account{account}" for account in sorted(accounts)]
        rows.append((f"m{number}", text[0].upper() + text[1:], shared_by, stances[camp]))
    return pd.DataFrame(rows, columns=["id", "text", "shared_by", "label"])
