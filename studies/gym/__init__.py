"""Our tasks and worlds as Gymnasium environments. Importing `studies.gym.envs` registers them."""
