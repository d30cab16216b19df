# A small stack with one of each kind of wiring, for the sandbox's own tests.
Transform: AWS::Serverless-2016-10-31
Parameters:
  Greeting: {Type: String, Default: hello}
  ExistingTable: {Type: String, Default: ""}
Conditions:
  OwnTable: !Equals [!Ref ExistingTable, ""]
Globals:
  Function:
    Timeout: 40
    Environment:
      Variables:
        GREETING: !Ref Greeting
        TABLE: !If [OwnTable, !Ref Table, !Ref ExistingTable]
        MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-wait
Resources:
  Table:
    Type: AWS::DynamoDB::Table
    Condition: OwnTable
    DeletionPolicy: Retain
    Properties:
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
  Letters:
    Type: AWS::SQS::Queue
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      Auth: {EnableIamAuthorizer: true, DefaultAuthorizer: AWS_IAM}
  Reader:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: 2012-10-17
        Statement:
          - Effect: Allow
            Action: execute-api:Invoke
            Resource: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*/GET/things/ci-*
  WorkRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
      Policies:
        - PolicyName: work
          PolicyDocument:
            Statement:
              - Effect: Allow
                Action: [ec2:CreateVpc, ec2:CreateRouteTable, ec2:Describe*, dynamodb:*, states:*, events:PutEvents]
                Resource: "*"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-work
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt Letters.Arn
  Work:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-work
      Role: !GetAtt WorkRole.Arn
      EventInvokeConfig:
        DestinationConfig:
          OnFailure: {Type: SQS, Destination: !GetAtt Letters.Arn}
      Events:
        Thing:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: ANY, Path: "/things/{name}"}
        Special:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: /things/special}
        Files:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: GET, Path: "/files/{path+}"}
        Poke:
          Type: EventBridgeRule
          Properties:
            Pattern: {source: [test], detail-type: [{prefix: Poke}]}
        Tick:
          Type: Schedule
          Properties: {Schedule: rate(1 day), Input: '{"tick":true}'}
  Wait:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-wait
      DefinitionUri: wait.asl.json
      DefinitionSubstitutions:
        Work: !GetAtt Work.Arn
        Partition: !Ref AWS::Partition
      Policies:
        - Statement:
            - {Effect: Allow, Action: "lambda:InvokeFunction", Resource: !GetAtt Work.Arn}
      Events:
        Start:
          Type: EventBridgeRule
          Properties:
            Pattern: {source: [test], detail-type: [Start]}
            InputPath: $.detail
Outputs:
  Greeting:
    Value: !Ref Greeting
