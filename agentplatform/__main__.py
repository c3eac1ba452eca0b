from agentplatform.cli import main

main()
