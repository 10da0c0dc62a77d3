def requests(trajectory, nl_assertions):
    trajectory_str = " / ".join([f"{each.role}={each.content}" for each in trajectory])
    system_prompt = "Weigh each statement."
    user_prompt = f"{trajectory_str} // {nl_assertions}"
    return system_prompt, user_prompt
